"""Immutable values: element types, shapes, layouts, shardings and the like."""
