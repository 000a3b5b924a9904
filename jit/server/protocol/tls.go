package protocol

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/troupe-vm/troupe/internal/options"
)

// TLS reads the files that the options name, for either end. It returns nil if there are none.
// The peer's certificate is to be checked against the root certificates, if there are any.
func TLS(files options.TLSFiles) (*tls.Config, error) {
	if files == (options.TLSFiles{}) {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS13}
	if (files.Key == "") != (files.Cert == "") {
		return nil, errors.New("-XX:JITServerSSLKey and -XX:JITServerSSLCert go together")
	}
	if files.Key != "" {
		pair, err := tls.LoadX509KeyPair(files.Cert, files.Key)
		if err != nil {
			return nil, fmt.Errorf("load the certificate %s with the key %s: %w", files.Cert, files.Key, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if files.RootCerts != "" {
		text, err := os.ReadFile(files.RootCerts)
		if err != nil {
			return nil, fmt.Errorf("load the root certificates: %w", err)
		}
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no PEM certificate", files.RootCerts)
		}
		config.RootCAs, config.ClientCAs, config.ClientAuth = roots, roots, tls.RequireAndVerifyClientCert
	}
	return config, nil
}

// TrustingSelfSigned returns a client's config for a host, or for any if that is empty. It also
// accepts a server whose own certificate is one of the roots, whatever names that has.
func TrustingSelfSigned(config *tls.Config, host string) *tls.Config {
	config = config.Clone()
	config.InsecureSkipVerify = true // VerifyConnection takes its place
	config.VerifyConnection = func(state tls.ConnectionState) error {
		leaf, others := state.PeerCertificates[0], x509.NewCertPool()
		for _, certificate := range state.PeerCertificates[1:] {
			others.AddCert(certificate)
		}
		chains, err := leaf.Verify(x509.VerifyOptions{Roots: config.RootCAs, Intermediates: others})
		if err != nil || len(chains[0]) == 1 || host == "" {
			return err
		}
		return leaf.VerifyHostname(host)
	}
	return config
}
