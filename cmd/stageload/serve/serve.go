// Package serve speaks the MySQL protocol to clients that send LOAD DATA LOCAL INFILE. It spools each upload, and
// hands it to package job. It answers what clients ask as they connect, and refuses every other statement.
package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"stageload/cmd/stageload/job"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/throttle"
)

// The defaults of Options.
const (
	DefaultPort           = "3307"
	DefaultMaxConnections = 64
	DefaultIdleTimeout    = 10 * time.Minute
)

// Options say where to listen, and for whom.
type Options struct {
	Address        *net.TCPAddr
	User, Password string
	// Certificate lets clients use TLS. Beyond loopback they must.
	Certificate    *tls.Certificate
	MaxConnections int
	// IdleTimeout is how long a client may be silent, between statements or within an upload.
	IdleTimeout time.Duration
	// Grace is how long the load that is under way may go on once serve is told to stop.
	Grace time.Duration
}

// Server takes the uploads for one job.
type Server struct {
	options Options
	job     *job.Job
	log     *slog.Logger
	queue   *queue
	gate    *gate
}

// New returns a server for a job, which needs a logger.
func New(j *job.Job, options Options) *Server {
	return &Server{options: options, job: j, log: j.Load.Log, queue: newQueue(j), gate: newGate(options)}
}

// SetLimits replaces the job's limits, also for the load that is under way. It may be called during Run.
func (s *Server) SetLimits(limits throttle.Limits) { s.queue.limits.set(limits) }

// Run serves until the context ends. It returns nil if the tables then have all that was staged.
func (s *Server) Run(ctx context.Context) error {
	listener, err := net.ListenTCP("tcp", s.options.Address)
	if err != nil {
		return fmt.Errorf("%w; stop what has that address, or choose another with --listen", err)
	}
	defer listener.Close()
	if err := job.CheckServing(ctx, s.job); err != nil {
		return err
	}
	s.log.Info("listening", "address", listener.Addr().String())

	work, stopWork := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopWork(nil)
	context.AfterFunc(ctx, func() {
		listener.Close()
		time.AfterFunc(s.options.Grace, func() { stopWork(errStopping) })
	})
	var running sync.WaitGroup
	running.Go(func() { s.queue.keepUp(ctx, work) })
	s.accept(ctx, work, listener, &running)
	running.Wait()
	if s.queue.isBehind.Load() {
		return errors.New("some uploads may not be loaded whole; the next start finishes them")
	}
	s.log.Info("stopped")
	return nil
}

// acceptPause follows a failure to accept, as when the process has too many open files.
const acceptPause = time.Second

// accept gives each client a session, until the listener is closed. A load that has begun runs under work.
func (s *Server) accept(ctx, work context.Context, listener net.Listener, sessions *sync.WaitGroup) {
	free := semaphore.NewWeighted(int64(s.options.MaxConnections))
	for {
		client, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			s.log.Warn("cannot accept a client", "error", err)
			_ = conn.Sleep(ctx, acceptPause) // the next Accept sees that serve is stopping
		case !free.TryAcquire(1):
			s.log.Warn("a client is one too many for --listen-max-connections", "client", client.RemoteAddr().String())
			turnAway(client, s.options.MaxConnections)
		default:
			sessions.Go(func() {
				defer free.Release(1)
				s.serveClient(ctx, work, client)
			})
		}
	}
}
