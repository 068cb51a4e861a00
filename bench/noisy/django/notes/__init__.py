"""A notebook behind Django's sessions and admin site."""
