"""usage: reuse_object.py COMPILE_COMMANDS COMPILER ARGUMENT...

The compiler launcher of a copied build folder. It keeps an object that the original made with the
same flags. Ninja alone would not: a unity build's source file has moved with the folder.
"""

import json
import os
import shlex
import sys

database, *command = sys.argv[1:]
flags = command[1 : command.index("-MD")]
output = command[command.index("-o") + 1]
with open(database) as file:
    before = [shlex.split(one["command"]) for one in json.load(file) if output in one["command"]]

if os.path.exists(output) and any(words[1:-2] == [*flags, "-o", output] for words in before):
    os.utime(output)
else:
    os.execvp(command[0], command)
