"""Training people painted on a height map, with lids that are curves of known measures. Lengths are in millimetres.

A mesh fixes the outline of the lids, and it is the lids that tell the vertical angle. The means and deviations of the
opening (in `lids.py`) were set from crops of real people; every other range was chosen by eye.
"""
