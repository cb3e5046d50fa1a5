-- Knows the words by which a URL asks for a form, or for a copy of a page. Such a word alone puts
-- no link off. It tells an empty form from an empty tab, such as a product's reviews, which the
-- next product may fill. Pure.
local WORDS = {}
for word in string.gmatch([[add amp apply bookmark cite compare delete edit email embed favorite
  favourite flag follow history like login mail new print printable quote rate reply report
  revisions save send share subscribe unwatch vote watch wishlist]], "%S+") do
  WORDS[word] = true
end

local actions = {}

-- Whether a segment of the path is such a word, with or without a file's extension.
function actions.are_in(path)
  for word in string.gmatch(string.lower(path), "/([%w_-]+)") do
    if WORDS[word] then
      return true
    end
  end
  return false
end

function actions.is_login(target)
  local path = string.gsub(string.lower(string.match(target, "^[^?]*")), "[_-]", "")
  return (string.find(path, "/login", 1, true) or string.find(path, "/signin", 1, true)) ~= nil
end

function actions.is_for_print(target)
  local rest = string.match(target, "[/?&;=_-][pP]rint(%a*)")
  return rest == "" or rest == "able" or rest == "er" or string.lower(rest or "") == "view"
end

return actions
