# Which columns of your own table are worth collecting.
name: table
