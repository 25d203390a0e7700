/* mount_points.c: where file systems are mounted. */
#include "platform/mount_points.h"

#include <limits.h>
#include <mntent.h>
#include <stdio.h>

strings mount_points(struct arena *arena) {
	FILE *table = setmntent("/proc/self/mounts", "re");
	strings paths = {0};
	struct mntent mount;
	char line[3 * PATH_MAX];

	if (table == NULL)
		return paths;
	while (getmntent_r(table, &mount, line, sizeof(line)) != NULL)
		vec_push(arena, &paths, arena_strdup(arena, mount.mnt_dir));
	endmntent(table);
	return paths;
}
