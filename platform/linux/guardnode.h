/* guardnode.h: looking at one of the guard's names, and keeping hold of what is there. */
#pragma once

#include <sys/stat.h>

#include "platform/linux/repair.h"

/* Follows no link. An empty name stands for directory itself. */
bool statx_at(int directory, const char *name, struct statx *info);
dev_t statx_device(const struct statx *info);

/* Fails the round with errno, unless the name has just vanished: that has left an event. */
void node_fail(struct repair *repair, const struct guard_node *node);
int node_open(const struct guard_node *node, int flags);
/* Whether the command can change the host's names in a directory that we have entered. */
bool node_is_writable(const struct repair *repair, const struct guard_node *directory);
int node_watched_fd(const struct guard_node *node);
/* Whether it is a directory that needs to be told which of its names has changed. */
bool node_is_crowded(const struct guard_node *node);
void node_watch(struct repair *repair, struct guard_node *node);
/* Lets go of what the node had open, and of all below it. */
void node_forget(struct repair *repair, struct guard_node *node);
/* Moving a directory would take the covers below it along, and free their names. */
void node_pin(struct repair *repair, struct guard_node *node);
void node_pin_way_to(struct repair *repair, const struct guard_node *node);
void node_identify(struct guard_node *node, const struct statx *info);
bool node_is_unchanged(const struct guard_node *node, const struct statx *info);
