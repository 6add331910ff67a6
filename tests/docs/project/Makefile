job: job.c
	cc -g -O0 -o job job.c
