# Exchange exactly half of the genes that differ, rounded up.
name: hux
