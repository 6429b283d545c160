# A size that varies between two bounds. The lower is rounded down and the upper up, so some size fits.
name: dynamic
