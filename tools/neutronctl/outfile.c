// SPDX-License-Identifier: MIT
#include "neutronctl/outfile.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/command.h"
#include "neutronctl/guard.h"
#include "neutronctl/memory.h"

#define MAX_SYMLINKS 40

/* A file that is complete under its temporary name. Both are NULL for one written in place. */
struct staged {
	char *temporary;
	char *target;
};

bool outfile_is_stdout(const char *path)
{
	struct stat named, out;

	return !strcmp(path, "-") || (!stat(path, &named) && !fstat(STDOUT_FILENO, &out) &&
				      named.st_dev == out.st_dev && named.st_ino == out.st_ino);
}

static bool is_replaceable(const char *path)
{
	struct stat status;

	return !outfile_is_stdout(path) && (stat(path, &status) || S_ISREG(status.st_mode));
}

static char *beside(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');

	return format_alloc("%.*s%s", slash && name[0] != '/' ? (int)(slash + 1 - path) : 0, path,
			    name);
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
	char *current = format_alloc("%s", path);

	for (int i = 0; i < MAX_SYMLINKS; i++) {
		char link[PATH_MAX];
		ssize_t length = readlink(current, link, sizeof(link) - 1);
		char *next;

		if (length < 0)
			break;
		link[length] = '\0';
		next = beside(current, link);
		free(current);
		current = next;
	}
	return current;
}

static int write_all(int fd, const struct outfile *file)
{
	for (size_t done = 0; done < file->size;) {
		ssize_t length = write(fd, (const char *)file->data + done, file->size - done);

		if (length < 0)
			return -errno;
		done += length;
	}
	return 0;
}

static int write_in_place(const struct outfile *file)
{
	int fd, ret;

	if (outfile_is_stdout(file->path))
		return fflush(stdout) ? -errno : write_all(STDOUT_FILENO, file);

	fd = open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return -errno;
	ret = write_all(fd, file);
	close(fd);
	return ret;
}

/* The permissions that open() would leave @path with, or a negative errno if it would refuse. */
static int mode_for(const char *path)
{
	struct stat status;
	mode_t mask;

	if (!stat(path, &status))
		return access(path, W_OK) ? -errno : (int)(status.st_mode & 0777);
	if (errno != ENOENT || !*path)
		return -errno;
	mask = umask(0);
	umask(mask);
	return (int)(0666 & ~mask);
}

/* Whoever could read the old file must be able to read the new one. */
static void keep_access(int fd, const char *path)
{
	static const char *const attributes[] = { "system.posix_acl_access", "security.selinux" };
	struct stat old;

	if (stat(path, &old))
		return;
	if (fchown(fd, old.st_uid, old.st_gid) && errno == EPERM)
		command_warn("%s gets a new %s, as only root may keep the old", path,
			     fchown(fd, -1, old.st_gid) ? "owner or group" : "owner");
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		char value[XATTR_SIZE_MAX];
		ssize_t size = getxattr(path, attributes[i], value, sizeof(value));

		if (size > 0)
			fsetxattr(fd, attributes[i], value, size, 0);
	}
}

static int stage(struct staged *staged, const struct outfile *file)
{
	int mode = mode_for(file->path);
	char *temporary;
	int fd, ret;

	if (mode < 0)
		return mode;

	staged->target = follow_links(file->path);
	temporary = beside(staged->target, ".neutronctl-XXXXXX");
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0) {
		ret = -errno;
		free(temporary);
		return ret;
	}
	staged->temporary = temporary;

	/* File systems without permissions refuse this, and are none the worse for it. */
	fchmod(fd, mode);
	keep_access(fd, staged->target);
	ret = write_all(fd, file);
	if (!ret && fsync(fd) && errno != EINVAL)
		ret = -errno;
	if (close(fd) && !ret)
		ret = -errno;
	return ret;
}

static int write_failure(const struct outfile *file, int code, struct neutron_error *error)
{
	error_format(error, "%s", strerror(-code));
	return failure_in(error, code, "cannot write %s", file->path);
}

static int stage_and_replace(struct staged *staged, const struct outfile *files, size_t count,
			     struct neutron_error *error)
{
	for (size_t i = 0; i < count; i++) {
		int ret = is_replaceable(files[i].path) ? stage(&staged[i], &files[i]) : 0;

		if (ret)
			return write_failure(&files[i], ret, error);
	}
	for (size_t i = 0; i < count; i++) {
		int ret;

		if (!staged[i].temporary)
			continue;
		ret = guard_of(staged[i].target) ? guard_save_source(staged[i].target) : 0;
		if (ret || rename(staged[i].temporary, staged[i].target))
			return write_failure(&files[i], ret ?: -errno, error);
		free(staged[i].temporary);
		staged[i].temporary = NULL;
	}
	return 0;
}

int outfiles_write(const struct outfile *files, size_t count, struct neutron_error *error)
{
	sigset_t all, previous;
	struct staged *staged;
	int ret;

	for (size_t i = 0; i < count; i++) {
		if (is_replaceable(files[i].path) && guard_of(files[i].path) == GUARD_REFERENCE)
			return failure(
				error, -EEXIST,
				"the output %s would replace a file of --expect; write it elsewhere",
				files[i].path);
	}

	/* These come first: a pipe may block, and must stay interruptible. */
	for (size_t i = 0; i < count; i++) {
		ret = is_replaceable(files[i].path) ? 0 : write_in_place(&files[i]);
		if (ret)
			return write_failure(&files[i], ret, error);
	}

	/* An interrupt waits until no temporary file is left. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &previous);
	staged = zero_alloc(count, sizeof(*staged));
	ret = stage_and_replace(staged, files, count, error);
	for (size_t i = 0; i < count; i++) {
		if (staged[i].temporary)
			unlink(staged[i].temporary);
		free(staged[i].temporary);
		free(staged[i].target);
	}
	free(staged);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return ret;
}

int outfile_write(const char *path, const void *data, size_t size, struct neutron_error *error)
{
	return outfiles_write(&(struct outfile){ path, data, size }, 1, error);
}
