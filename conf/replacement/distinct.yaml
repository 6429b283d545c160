# The best of members and children go on, with no duplicates while there are enough others.
name: distinct
