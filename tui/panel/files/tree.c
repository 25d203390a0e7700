/* tree.c: the directories that are open in Files, and their rows. */
#include "tui/panel/files/tree.h"

#include <string.h>

#include "engine/explain/browse.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/task.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

enum { PAGE = 1000, INDENT = 2 };

struct reading {
	struct arena arena;
	struct folder *folder;
	struct listing listing;
};

/* Where rows are being added. */
struct walk {
	struct panel *panel;
	const struct paths *paths;
	struct list *list;
	int root;
};

static void reading_free(struct reading *reading) {
	if (reading != NULL)
		arena_free(&reading->arena);
	free(reading);
}

static void read_on_thread(void *data) {
	struct reading *reading = data;

	reading->listing = browse_list(&reading->arena, reading->folder->path);
}

static void on_read(void *data) {
	struct reading *reading = data;
	struct folder *folder = reading->folder;

	reading_free(folder->latest);
	folder->latest = reading;
	folder->busy = false;
	panel_invalidate_tab(folder->panel, TAB_FILES);
}

static void start_reading(struct folder *folder) {
	if (folder->busy)
		return;

	struct reading *reading = xcalloc(1, sizeof(*reading));
	reading->folder = folder;
	folder->busy = true;
	task_run_briefly(folder->panel->loop, read_on_thread, on_read, reading);
}

static struct folder *find_folder(struct panel *panel, int root, const char *path, bool create) {
	struct file_tree *tree = panel->files;
	auto_free char *key = xprintf("%d%s", root, path);
	struct folder *folder = map_get(&tree->by_key, key);

	if (folder == NULL && create) {
		folder = arena_new(&tree->arena, struct folder);
		*folder = (struct folder){panel, arena_strdup(&tree->arena, path), .limit = PAGE};
		map_put(&tree->arena, &tree->by_key, arena_strdup(&tree->arena, key), folder);
		vec_push(&tree->arena, &tree->folders, folder);
	}
	return folder;
}

void files_reread(struct panel *panel) {
	auto_arena struct arena arena = {0};
	const char *project = places_work_tree(&arena, &panel->settings->places);

	if (panel->files == NULL)
		panel->files = xcalloc(1, sizeof(*panel->files));
	if (find_folder(panel, 0, project, false) == NULL)
		find_folder(panel, 0, project, true)->open = true;
	vec_each (folder, &panel->files->folders)
		if ((*folder)->open)
			start_reading(*folder);
}

void files_toggle(struct panel *panel, const struct row *row) {
	struct folder *folder = find_folder(panel, row->value, row->data, true);

	panel_invalidate_tab(panel, TAB_FILES);
	if (row->kind == ROW_MORE) {
		folder->limit += PAGE;
	} else if (folder->open) {
		reading_free(folder->latest);
		*folder = (struct folder){panel, folder->path, .limit = PAGE, .busy = folder->busy};
	} else {
		folder->open = true;
		start_reading(folder);
	}
}

strings files_protected_below(const struct file_tree *tree, struct arena *arena,
			      const char *directory) {
	strings found = {0};

	vec_each (path, &tree->protected)
		if (path_within(*path, directory) && !text_equal(*path, directory))
			vec_push(arena, &found, *path);
	return found;
}

static void add_note(const struct walk *walk, int depth, const char *text) {
	list_add(walk->list,
		 (struct row){text, .style = STYLE_MUTED, .indent = INDENT * (depth + 1)});
}

static void add_content(const struct walk *walk, const struct folder *folder, int depth);

static void add_path(const struct walk *walk, const char *path, const char *name, int kind,
		     int depth) {
	struct folder *folder =
		kind == ROW_DIRECTORY ? find_folder(walk->panel, walk->root, path, false) : NULL;
	bool open = folder != NULL && folder->open;
	struct list *list = walk->list;
	size_t before = list->rows.count;

	list_add(list, (struct row){
			       .text = arena_printf(&list->arena, "%s %s",
						    kind != ROW_DIRECTORY ? " "
						    : open		  ? "▾"
									  : "▸",
						    name),
			       .note = " ", /* the verdict comes once the row is in sight */
			       .style = depth == 0 ? STYLE_BOLD : STYLE_PLAIN,
			       .indent = INDENT * depth,
			       .selectable = true,
			       .id = text_hash(path, strlen(path)) + (uint64_t)walk->root,
			       .kind = kind,
			       .value = walk->root,
			       .data = path,
		       });
	if (open)
		add_content(walk, folder, depth + 1);
	/* An open directory passes the filter if something in it does. */
	if (list->rows.count == before + 1 &&
	    strcasestr(name, walk->panel->files->filter.text) == NULL)
		list->rows.count--;
}

/* Returns how many did not fit. */
static size_t add_names(const struct walk *walk, const struct folder *folder, int kind, int depth,
			struct map *shown) {
	const struct listing *listing = &folder->latest->listing;
	const char *wanted = walk->panel->files->filter.text;
	struct arena *arena = &walk->list->arena;
	size_t left_out = 0;

	vec_each (name, kind == ROW_DIRECTORY ? &listing->directories : &listing->files) {
		bool matches = wanted[0] == '\0' || strcasestr(*name, wanted) != NULL;

		if (shown->count >= folder->limit || (!matches && kind == ROW_FILE)) {
			left_out += matches;
			continue;
		}
		auto_free char *path =
			xprintf("%s/%s", folder->path[1] != '\0' ? folder->path : "", *name);
		/* A running command's placeholder stays among the absent paths. */
		if (map_get(&walk->paths->nodes, path) != NULL && is_placeholder(path))
			continue;
		if (matches || find_folder(walk->panel, walk->root, path, false) != NULL) {
			map_put(arena, shown, *name, shown);
			add_path(walk, arena_strdup(arena, path), *name, kind, depth);
		}
	}
	return left_out;
}

static int kind_of(const struct paths *paths, const char *path, bool leads_further) {
	const struct path_node *node = map_get(&paths->nodes, path);
	mode_t type = file_type(path);

	if (type != 0)
		return type == S_IFDIR ? ROW_DIRECTORY : ROW_FILE;
	return leads_further || (node != NULL && node->held_as_directory) ? ROW_DIRECTORY
									  : ROW_FILE;
}

/* The way to each protected path has a row, though it be absent or far down a long directory. */
static void add_protected(const struct walk *walk, const struct folder *folder, int depth,
			  struct map *shown) {
	struct arena *arena = &walk->list->arena;
	strings below = files_protected_below(walk->panel->files, arena, folder->path);

	vec_each (each, &below) {
		const char *rest = path_below(*each, folder->path);
		size_t length = strcspn(rest, "/");

		if (map_get_prefix(shown, rest, length) != NULL ||
		    shown->count >= folder->limit + PAGE)
			continue;
		const char *name = arena_strndup(arena, rest, length);
		const char *path = path_join(arena, folder->path, name);
		map_put(arena, shown, name, shown);
		add_path(walk, path, name, kind_of(walk->paths, path, rest[length] != '\0'), depth);
	}
}

static void add_content(const struct walk *walk, const struct folder *folder, int depth) {
	struct list *list = walk->list;
	struct map shown = {0};

	if (folder->latest == NULL) {
		add_note(walk, depth, "reading…");
		return;
	}
	int error = folder->latest->listing.error;
	size_t left_out = add_names(walk, folder, ROW_DIRECTORY, depth, &shown);
	left_out += add_names(walk, folder, ROW_FILE, depth, &shown);
	add_protected(walk, folder, depth, &shown);
	if (left_out > 0)
		list_add(list,
			 (struct row){
				 .text = arena_printf(&list->arena,
						      "  %zu more: Enter shows some, / finds one",
						      left_out),
				 .style = STYLE_MUTED,
				 .indent = INDENT * depth,
				 .selectable = true,
				 .kind = ROW_MORE,
				 .value = walk->root,
				 .data = folder->path,
			 });
	if (error != 0 && error != ENOENT)
		add_note(walk, depth,
			 arena_printf(&list->arena, "cannot be listed: %s", strerror(error)));
	else if (shown.count == 0 && walk->panel->files->filter.text[0] == '\0')
		add_note(walk, depth, "empty");
}

void files_add_rows(struct panel *panel, const struct paths *paths, struct list *list) {
	strings roots = browse_roots(&list->arena, paths);
	struct walk walk = {panel, paths, list};

	panel->files->protected = browse_protected(&list->arena, paths);
	vec_each (root, &roots) {
		/* The project is 0. A hash keeps the others apart while roots come and go. */
		walk.root = root == roots.items
				    ? 0
				    : (int)(text_hash(*root, strlen(*root)) % INT32_MAX) + 1;
		add_path(&walk, *root,
			 path_abbreviate(&list->arena, *root, paths->settings->places.home),
			 ROW_DIRECTORY, 0);
	}
}

void files_close(struct panel *panel) {
	if (panel->files == NULL)
		return;
	vec_each (folder, &panel->files->folders)
		reading_free((*folder)->latest);
	arena_free(&panel->files->arena);
	free(panel->files);
	panel->files = NULL;
}
