"""Why a file, or a part of one, was not read, and what to do about it."""

# Why a whole file was not read.
EMPTY = "it is empty; attach a copy that has the content"
ENCRYPTED = "it is protected by a password; attach a copy without one"
DAMAGED = "it is damaged; save it again, or paste its text"
MISNAMED = "it is damaged, or not the {suffix} file that its name says; save it again, or paste its text"
UNKNOWN_KIND = "it is not a kind of file that I can read; attach it as text, a PDF, an Office file, a PNG or a JPEG"
TOO_MUCH_TEXT = "it has more text than this discussion has room for; attach less, or start a new one"
NO_ROOM_FOR_PICTURES = "this discussion has all the pictures that it can take; start a new one"
TOO_COMPLEX = "it takes too much memory to open; attach the part that matters"
CRASHED = "it is damaged, or takes too much memory to open; save it again, or attach the part that matters"
TOO_BIG = "it is over {megabytes} MB; attach a smaller file, or the part that matters"
TOO_SLOW = "it took over {seconds} s to open; attach the part that matters"
TOO_BUSY = "the machine was too busy to open it in {seconds} s; attach it again"

# Gaps: what was left out of one that was read.
TOO_MANY_PICTURES = "it has more pictures or scanned pages than the limit; attach the rest apart"
BAD_PICTURE = "some of its pictures are in a format that I cannot open; attach them as PNG"
FIRST_FRAME_ONLY = "only the first frame was looked at"
BAD_CHARACTERS = "some of its characters could not be decoded; save it as UTF-8"
HIDDEN_CELLS = "hidden rows, columns or sheets were left out; unhide them if they matter"
UNSAVED_FORMULAS = "some formulas have no saved result; open it in a spreadsheet and save it again"
CHARTS_LEFT_OUT = "its charts and pictures were left out; attach a screenshot if they matter"

# Remarks on how it was read. A code page is named because it is always a guess.
ROUNDED = "with numbers as its sheets show them, so some may be rounded"
READ_AS = "taken to be {code_page} text"
