"""A model as text, as a page, as a rules file and as SQL."""
