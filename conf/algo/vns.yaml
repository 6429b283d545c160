# Variable neighborhood search: allow longer moves after too many failures, and the shortest after a success.
name: vns
