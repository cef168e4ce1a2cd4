// SPDX-License-Identifier: MIT
/* dmabuf MODEL < inputs > outputs: run a model of one graph, whose input comes through a dma-buf. */
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "example.h"

/* It stands for a camera, a GPU or another process. */
static bool produce(int dmabuf, size_t size)
{
	struct dma_buf_sync begin = { DMA_BUF_SYNC_START | DMA_BUF_SYNC_WRITE };
	struct dma_buf_sync end = { DMA_BUF_SYNC_END | DMA_BUF_SYNC_WRITE };
	void *frame = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, dmabuf, 0);
	bool filled;

	if (frame == MAP_FAILED || ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &begin)) {
		perror("dma-buf");
		exit(EXIT_FAILURE);
	}
	filled = fread(frame, size, 1, stdin) == 1;
	ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &end);
	munmap(frame, size);
	return filled;
}

int main(int argc, char **argv)
{
	struct neutron_session *session;
	struct neutron_job *job;
	size_t size;
	void *data;
	int dmabuf;

	if (argc != 2)
		return 2;
	session = load(argv[1], 1, NEUTRON_SESSION_SHAREABLE);
	check(neutron_job_create(session, &job, &error));
	check(neutron_job_get_memory(job, NEUTRON_INPUT, 0, &data, &size, &error));
	check(neutron_job_export(job, NEUTRON_INPUT, 0, &dmabuf, &error));

	while (produce(dmabuf, size)) {
		check(neutron_job_run(job, &error));
		write_output(job);
	}

	close(dmabuf);
	neutron_job_free(job);
	neutron_session_free(session);
	return EXIT_SUCCESS;
}
