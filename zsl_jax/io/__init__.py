"""Reading what users bring: tables, photos and labels."""
