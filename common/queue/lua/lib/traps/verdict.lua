-- Judges what a page has added to what its site has shown before. The verdict is one of:
--
--   new     a long line, a word, a link or an image; or several short lines
--   faint   only a few short lines, which may be counts
--   stale   nothing, though no other page has just these lines
--   empty   another page has the same lines, once what repeats the URL is left out
--   copy    another page has the same text
--
-- A stored format: the table `marks` has each mark of parser/traps/marks.h. The mark of a page's
-- text has the mark of the first URL with it, and then that page's verdict.
local recent = require("recent")

local WIDTH = 8
local marks = recent.new("marks", 100000)
local verdict = { marks = marks }

local function split(all, packed)
  for at = 1, #packed, WIDTH do
    all[#all + 1] = string.sub(packed, at, at + WIDTH - 1)
  end
  return #all
end

local function count_new(all, from, to)
  local count = 0
  for i = from, to do
    count = count + (marks.get(all[i]) and 0 or 1)
    marks.set(all[i], "")
  end
  return count
end

-- Returns the marks of the page's text, of its URL, and of its title and longest line.
function verdict.digests(step)
  return string.sub(step.digests, 1, WIDTH), string.sub(step.digests, -WIDTH),
    string.sub(step.digests, 2 * WIDTH + 1, 3 * WIDTH)
end

-- Returns the verdict on a step `study`, and whether the page has been judged before. It takes
-- `short_lines` new ones to make it new.
function verdict.judge(step, short_lines)
  local text, url = verdict.digests(step)
  local all = { text, string.sub(step.digests, WIDTH + 1, 2 * WIDTH) }
  local last_strong, last_weak = split(all, step.strong), split(all, step.weak)
  marks.fetch(all)
  local first = marks.get(text)
  if first and string.sub(first, 1, WIDTH) == url then
    return string.sub(first, WIDTH + 1), true
  end
  local gists, strong = count_new(all, 2, 2), count_new(all, 3, last_strong)
  local weak = count_new(all, last_strong + 1, last_weak)
  local found = (strong > 0 or weak >= short_lines) and "new" or first and "copy"
    or weak > 0 and "faint" or gists > 0 and "stale" or "empty"
  marks.set(text, first or url .. found)
  return found, false
end

-- Whether the page with these two marks was the first with its text, and new.
function verdict.was_new(text, url)
  return marks.get(text) == url .. "new"
end

-- Whether the page with these two marks was the first with its text, which has been judged.
function verdict.was_first(text, url)
  return string.sub(marks.get(text), 1, WIDTH) == url
end

-- For a step that has been judged: whether its page has the text of the page that led to it.
function verdict.repeats_parent(step)
  return verdict.was_first(verdict.digests(step), step.parent)
end

return verdict
