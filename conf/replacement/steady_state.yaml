# One child at a time replaces the worst member.
name: steady_state
