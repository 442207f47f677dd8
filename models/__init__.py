"""The shipped model's files. See CARD.md."""
