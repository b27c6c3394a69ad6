"""How well maps predict fixations."""

import numpy as np

UNIFORM_SHARE = 0.1  # of looks that no map explains


def scores(maps, points):
    """AUC, NSS and bits gained over a uniform guess, for each of the maps (n, rows, columns) at its point.

    Points are in shares of the width and height. The AUC is the thesis's: fixations against all cells.
    """
    columns, rows = (points.clip(0, 0.9999) * maps.shape[:0:-1]).astype(int).T
    flat, hit = maps.reshape(len(maps), -1), maps[np.arange(len(maps)), rows, columns]
    mean, deviation = flat.mean(1) + 1e-9, flat.std(1) + 1e-9
    auc = (np.sign(hit[:, None] - flat).mean(1) + 1) / 2
    return np.column_stack([auc, (hit - mean) / deviation, np.log2((1 - UNIFORM_SHARE) * hit / mean + UNIFORM_SHARE)])


def describe(rows):
    return "AUC {:.2f}  NSS {:.2f}  gain {:.2f} bits".format(*rows.mean(0))
