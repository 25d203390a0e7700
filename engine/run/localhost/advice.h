/* advice.h: saying why localhost does not lead where a person expects. */
#pragma once

#include "engine/run/report/report.h"

struct advice;

struct advice *advice_create(struct report *report);
/* A connection found no listener inside. The first reports it only if the host has one. */
void advice_on_missing_server(struct advice *advice, uint16_t port, const char *process);
void advice_on_unshared_server(struct advice *advice, uint16_t port, const char *process);
/* The command listens there now, so what it could not reach before was just its own server. */
void advice_on_own_server(struct advice *advice, uint16_t port);
/* Tells a person at a terminal, a few times at most, that the host cannot reach this server. */
void advice_on_unpublished_server(struct advice *advice, uint16_t port, const char *process);
void advice_destroy(struct advice *advice);
