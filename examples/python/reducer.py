"""Adds up the counts of each word. Lines arrive sorted by word."""

import sys

write = sys.stdout.buffer.write
current: bytes | None = None
total = 0
for line in sys.stdin.buffer:
    word, count = line.split(b"\t")
    if word != current:
        if current is not None:
            write(b"%s\t%d\n" % (current, total))
        current, total = word, 0
    total += int(count)
if current is not None:
    write(b"%s\t%d\n" % (current, total))
