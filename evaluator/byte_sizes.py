"""The units in which limits are stated."""

MEGABYTE = 1 << 20
GIGABYTE = 1 << 30
