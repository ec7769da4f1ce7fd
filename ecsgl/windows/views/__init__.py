"""Views as users see them, and what moves their cameras."""
