# Usage: awk -f scripts/layers.awk docs/architecture.md SOURCE...
# Holds the sources to the table of layers on that page.

BEGIN { MAX_LINES = 5000 }

function fail(message) { print message; status = 1 }

# A row names a folder and those that it builds on, which have rows further up.
NR == FNR {
	if (split($0, cells, "|") != 5 || cells[2] !~ /^ `[a-z]+` $/)
		next
	gsub(/[` ]/, "", cells[2])
	gsub(/[`,]/, "", cells[3])
	folder = cells[2]
	may_include[folder] = " " folder " "
	for (i = split(cells[3], below, " "); i > 0; i--)
		if (below[i] in may_include)
			may_include[folder] = may_include[folder] may_include[below[i]]
	next
}

FNR == 1 {
	split(FILENAME, parts, "/")
	folder = parts[2]
	if (!(folder in may_include))
		fail(FILENAME ": its folder has no row in the table of layers")
}

{ lines[folder]++ }

/^#include "/ {
	split($0, quoted, "\"")
	split(quoted[2], parts, "/")
	# PostgreSQL has folders named catalog and commands too.
	is_ours = (getline line <("src/" quoted[2])) > 0
	close("src/" quoted[2])
	if (!index(may_include[folder], " " (is_ours ? parts[1] : "pg") " "))
		fail(FILENAME ":" FNR ": " folder " may not include " quoted[2])
}

END {
	for (folder in lines)
		if (lines[folder] > MAX_LINES)
			fail("src/" folder " has " lines[folder] " lines; split it to stay within " MAX_LINES)
	exit status
}
