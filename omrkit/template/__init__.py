"""Laying a page of a filled copy over the page of the reference form that it shows."""
