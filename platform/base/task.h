/* task.h: work that is usually quick, but must not hold up the loop when it is not. */
#pragma once

#include <uv.h>

/*
 * Calls work on another thread, and then done on this one: before returning if it takes under a
 * tenth of a second, else from the loop. Work cannot be cancelled, and exit() waits for it.
 */
void task_run(uv_loop_t *loop, void (*work)(void *data), void (*done)(void *data), void *data);
/* The same, but it waits for only a part of a frame. */
void task_run_briefly(uv_loop_t *loop, void (*work)(void *data), void (*done)(void *data),
		      void *data);
/* How many have yet to call done. */
size_t tasks_pending(void);
