"""The rules about bursts: which one a new frame joins, when one ends, and what it is judged by."""
