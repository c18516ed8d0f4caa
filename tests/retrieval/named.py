import numpy as np

from tests.synthetic import make_dataset

WORDS = ("amber", "bulky", "crest", "dusky", "eye", "furry", "gold", "horn", "ivory", "jaw")


def named_dataset():
    """Classes that are named after their strongest attributes, with a picture for each sample."""
    data = make_dataset()
    names = [
        " ".join([*np.array(WORDS)[np.argsort(-signature)[:4]], "q" + "z" * index])
        for index, signature in enumerate(data.attributes)
    ]
    pictures = np.reshape(data.features, (-1, 4, 6))
    return data.replace(class_names=names, attribute_names=WORDS, pictures=pictures)
