/* Turns the blocks' chances of being content into an outline from which the rest is dropped. */
#pragma once

#include "parser/content/model/blocks.h"
#include "parser/content/selection.h"

void choice_apply(const struct blocks *blocks, const struct selection *selection,
                  const float *chances);
