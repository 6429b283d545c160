# Local search: climb until no neighbor is strictly better, then start again.
name: ls
