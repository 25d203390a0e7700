/* worker.h: cordon-proxy, the process that parses a command's traffic. */
#pragma once

int worker_main(void);
