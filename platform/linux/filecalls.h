/* filecalls.h: the system calls that tracing watches, and where their arguments are. */
#pragma once

#include <sys/syscall.h>

#include "platform/sandbox.h"

enum { NO_ARGUMENT = -1 };

struct file_call {
	const char *name;
	int number;
	enum file_intent intent; /* FILE_READ: an open, whose flags follow the path */
	int directory, path;	 /* argument positions */
};

#define FILE_CALL(name, intent, directory, path)                                                   \
	{ #name, SYS_##name, intent, directory, path }

/* A call with two paths has two rows. */
static const struct file_call file_calls[] = {
	FILE_CALL(openat, FILE_READ, 0, 1),
		FILE_CALL(openat2, FILE_READ, 0, 1),
			FILE_CALL(mkdirat, FILE_CREATE, 0, 1),
				  FILE_CALL(mknodat, FILE_CREATE, 0, 1),
					    FILE_CALL(symlinkat, FILE_CREATE, 1, 2),
						      FILE_CALL(linkat, FILE_CREATE, 2, 3),
								FILE_CALL(unlinkat, FILE_REMOVE, 0, 1),
									  FILE_CALL(renameat, FILE_REMOVE, 0, 1),
										    FILE_CALL(renameat, FILE_WRITE_OR_CREATE, 2, 3),
											      FILE_CALL(renameat2, FILE_REMOVE, 0, 1),
													FILE_CALL(renameat2, FILE_WRITE_OR_CREATE, 2, 3),
														  FILE_CALL(fchmodat, FILE_WRITE, 0, 1),
															    FILE_CALL(fchownat, FILE_WRITE, 0, 1),
																      FILE_CALL(truncate, FILE_WRITE, NO_ARGUMENT, 0),
#ifdef SYS_open /* arm64 has none of the old forms */
																		FILE_CALL(open, FILE_READ, NO_ARGUMENT, 0),
																			  FILE_CALL(creat, FILE_WRITE_OR_CREATE, NO_ARGUMENT, 0),
																				    FILE_CALL(mkdir, FILE_CREATE, NO_ARGUMENT, 0),
																					      FILE_CALL(mknod, FILE_CREATE, NO_ARGUMENT, 0),
																						      FILE_CALL(symlink, FILE_CREATE, NO_ARGUMENT, 1),
																								FILE_CALL(link, FILE_CREATE, NO_ARGUMENT, 1),
																									  FILE_CALL(unlink, FILE_REMOVE, NO_ARGUMENT, 0),
																										    FILE_CALL(rmdir, FILE_REMOVE, NO_ARGUMENT, 0),
																											    FILE_CALL(rename, FILE_REMOVE, NO_ARGUMENT, 0),
																												    FILE_CALL(rename, FILE_WRITE_OR_CREATE, NO_ARGUMENT, 1),
																													    FILE_CALL(chmod, FILE_WRITE, NO_ARGUMENT, 0),
																														      FILE_CALL(chown, FILE_WRITE, NO_ARGUMENT, 0),
#endif
};
