"""A driving deathmatch that needs no display, and scripted drivers that play it.

Lengths are metres, x east and y north. Angles are radians, anticlockwise from the x axis.
"""
