"""`roundtable eval`: whether a panel answers better than one plain call, and at what cost."""
