import base64
import io

import numpy as np
from PIL import Image

from zsl_jax.report.thumbnails import thumbnails


def test_a_box_is_drawn_where_the_animal_is():
    grey = np.full((40, 80), 128, np.uint8)
    made = thumbnails([grey, grey], 80, boxes=[(0.5, 0.25, 0.4, 0.5), None])
    boxed, plain = (Image.open(io.BytesIO(base64.b64decode(each.split(",")[1]))) for each in made)
    red, green, _ = boxed.getpixel((40, 20))
    assert red > green + 100 and boxed.getpixel((10, 20)) == plain.getpixel((40, 20))
