// Package slowlink is a proxy that holds each connection to a rate of its own, as one core of a large server would.
package slowlink

import (
	"context"
	"io"
	"net"

	"golang.org/x/time/rate"
)

// readBytes is the most that passes at once. A connection may save up for two such reads, which makes up for a late timer.
const readBytes = 32 << 10

// Start forwards a free loopback port to server until ctx ends, and returns its address. What the server sends is not held back.
func Start(ctx context.Context, server string, bytesPerSecond rate.Limit) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go forward(ctx, client, server, rate.NewLimiter(bytesPerSecond, 2*readBytes))
		}
	}()
	return listener.Addr().String(), nil
}

// forward shows a failure to the client by hanging up.
func forward(ctx context.Context, client net.Conn, addr string, limiter *rate.Limiter) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server)
		client.Close()
	}()
	buffer := make([]byte, readBytes)
	for {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		if err := limiter.WaitN(ctx, n); err != nil {
			return
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}
