# The children replace all members, so the best may be lost.
name: generational
