/* checker.h: the form that says what would happen to a path, a host or a command. */
#pragma once

struct panel;

void open_checker(struct panel *panel);
