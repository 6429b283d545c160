# Both children keep the items that the parents share, and the other items are dealt out between them.
name: deal
