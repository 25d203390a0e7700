/* offer.h: summing up a stage at its command's exit, and offering to review it. */
#pragma once

#include "engine/run/run.h"

/* Does nothing unless the run was staged, and changes wait in its stage. */
void offer_review(struct run *run);
