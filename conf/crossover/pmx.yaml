# Exchange a run, and resolve clashes along the mapping that it defines.
name: pmx
