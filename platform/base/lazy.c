/* lazy.c: calling a shared library that is loaded only by the runs that need it. */
#include "platform/base/lazy.h"

#include <dlfcn.h>

bool lazy_load(const char *file, const struct lazy_slot *slots, size_t count, struct error *err) {
	if (*slots[count - 1].address != NULL)
		return true;

	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
	for (size_t i = 0; i < count; i++) {
		if (library == NULL ||
		    (*slots[i].address = dlsym(library, slots[i].name)) == NULL) {
			error_set(err, 0, "cannot load %s: %s", file, dlerror());
			return error_cure(err, "install the package that provides it");
		}
	}
	return true;
}

bool lazy_has(const char *file, const char *name) {
	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);

	return library != NULL && dlsym(library, name) != NULL;
}
