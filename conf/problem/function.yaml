# Your own objective, as `module:name` or `file.py:name`.
name: function
