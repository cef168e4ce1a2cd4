// SPDX-License-Identifier: MIT
#include "neutronctl/clients.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "neutronctl/memory.h"

#define ACCEL_MAJOR 261

const struct client *clients_find(const struct clients *clients, dev_t device, uint64_t id)
{
	for (size_t i = 0; i < clients->count; i++)
		if (clients->all[i].device == device && clients->all[i].usage.id == id)
			return &clients->all[i];
	return NULL;
}

static void read_command(struct client *client)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/comm", client->pid);
	file = fopen(path, "re");
	if (!file)
		return;
	if (fgets(client->command, sizeof(client->command), file))
		client->command[strcspn(client->command, "\n")] = '\0';
	fclose(file);
}

static void add_if_client(struct clients *clients, pid_t pid, DIR *files, const char *fd)
{
	struct client client = { .pid = pid };
	char path[PATH_MAX];
	struct stat status;

	if (fstatat(dirfd(files), fd, &status, 0) || !S_ISCHR(status.st_mode) ||
	    major(status.st_rdev) != ACCEL_MAJOR)
		return;

	client.device = status.st_rdev;
	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%s", pid, fd);
	if (!client_read(&client.usage, path) ||
	    clients_find(clients, client.device, client.usage.id))
		return;

	read_command(&client);
	clients->all = must_exist(reallocarray(clients->all, clients->count + 1, sizeof(client)));
	clients->all[clients->count++] = client;
}

static void scan_process(struct clients *clients, pid_t pid)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *files;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	files = opendir(path);
	if (!files) {
		clients->incomplete |= errno == EACCES;
		return;
	}
	while ((entry = readdir(files)))
		add_if_client(clients, pid, files, entry->d_name);
	closedir(files);
}

struct clients clients_scan(void)
{
	DIR *processes = opendir("/proc");
	struct clients clients = { .incomplete = !processes };
	const struct dirent *entry;

	if (!processes)
		return clients;
	while ((entry = readdir(processes)))
		if (isdigit((unsigned char)entry->d_name[0]))
			scan_process(&clients, (pid_t)strtol(entry->d_name, NULL, 10));
	closedir(processes);
	return clients;
}

void clients_free(struct clients *clients)
{
	free(clients->all);
	*clients = (struct clients){ 0 };
}
