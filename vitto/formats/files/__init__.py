"""The files that people have, read as events to publish or as items to import.

`reading` turns a file into rows or a document, whatever it means. `as_events` and `as_items` give those a meaning.
"""
