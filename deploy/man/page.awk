# Turns a program's --help-all into a man page. Variables: name, brief, version, and see_also, the
# names of other pages.

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function trim(text) {
    sub(/^ +/, "", text)
    return text
}

# A row of a table: its term, and its meaning unless that is on the next line.
function print_row(row,    gap) {
    gap = section == "COMMANDS" ? index(row, " ") : index(row, "  ")
    print ".TP\n.B " escape(gap ? substr(row, 1, gap - 1) : row)
    if (gap) {
        print escape(trim(substr(row, gap)))
    }
}

NR == 1 {
    sub(/^Usage: /, "")
    printf ".TH %s 1 \"\" \"%s\" \"Trawl Manual\"\n.nh\n.ad l\n", toupper(name), version
    print ".SH NAME\n" name " \\- " brief
    print ".SH SYNOPSIS\n" escape($0)
    print ".SH DESCRIPTION"
    next
}

/^$/ {
    after_blank = NR > 2
    next
}

/^[A-Z][a-z]*:$/ {
    section = toupper(substr($0, 1, length($0) - 1))
    print ".SH " section
    after_blank = 0
    next
}

section && /^   / { print escape(trim($0)); next }
section && /^  / { print_row(trim($0)); next }

{
    if (after_blank) {
        print ".PP"
    }
    after_blank = 0
    print /^ / ? ".EX\n" escape($0) "\n.EE" : escape($0)
}

END {
    print ".SH SEE ALSO"
    count = split(see_also, pages, " ")
    for (i = 1; i <= count; i++) {
        print ".BR " escape(pages[i]) " (1)" (i < count ? "," : "")
    }
}
