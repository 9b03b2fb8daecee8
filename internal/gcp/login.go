// Package gcp asks Google Cloud, as the identity that Terraform uses.
package gcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/credentials/impersonate"
)

const (
	adcVariable = "GOOGLE_APPLICATION_CREDENTIALS"
	// Anything longer is more likely a mangled key, which an error must not repeat.
	longestPath = 300
)

// ErrNoCredentials means that none are configured, as against ones that do not work.
var ErrNoCredentials = errors.New("no Google Cloud credentials were found")

// Login says how to sign in. Its zero value means application default credentials.
type Login struct {
	AccessToken string // the token, or the path of a file that holds it
	Credentials string // a key's path or its contents
	Source      string
	Impersonate string
	Delegates   []string
}

// scopes are the provider's.
func scopes() []string {
	return []string{"https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"}
}

type fixedToken string

func (t fixedToken) Token(context.Context) (*auth.Token, error) {
	return &auth.Token{Value: string(t)}, nil
}

// keyFile is the part of a credentials file that is read here.
type keyFile struct {
	Type         credentials.CredType `json:"type"`
	ClientEmail  string               `json:"client_email"`
	PrivateKey   string               `json:"private_key"`
	RefreshToken string               `json:"refresh_token"`
}

// base returns the credentials before any impersonation. Relative paths start
// at dir, where Terraform runs.
func (l Login) base(ctx context.Context, dir string) (*auth.Credentials, error) {
	if l.AccessToken != "" {
		token, err := os.ReadFile(locate(dir, l.AccessToken))
		if err != nil {
			token = []byte(l.AccessToken)
		}
		return auth.NewCredentials(&auth.CredentialsOptions{TokenProvider: fixedToken(strings.TrimSpace(string(token)))}), nil
	}

	options := &credentials.DetectOptions{Scopes: scopes()}
	if l.Credentials == "" {
		l.Credentials, l.Source = os.Getenv(adcVariable), adcVariable
	}
	if l.Credentials != "" {
		contents := []byte(l.Credentials)
		if !strings.Contains(l.Credentials, "{") {
			var err error
			if contents, err = os.ReadFile(locate(dir, l.Credentials)); err != nil {
				if len(l.Credentials) > longestPath {
					err = errors.New("it is too long for a path; a key must be given as JSON, not encoded")
				}
				return nil, fmt.Errorf("the key file named by %s cannot be read: %w", l.Source, err)
			}
		}
		var key keyFile
		if json.Unmarshal(contents, &key) != nil || key.Type == "" {
			return nil, fmt.Errorf("what %s names is not a Google credentials file", l.Source)
		}
		return credentials.NewCredentialsFromJSON(key.Type, contents, options)
	}

	found, err := credentials.DetectDefault(options)
	if err != nil {
		if strings.Contains(err.Error(), "could not find default credentials") {
			return nil, ErrNoCredentials
		}
		return nil, err
	}
	if found.JSON() == nil {
		// Only a metadata server is left, and it may have no account to give.
		if _, err := found.Token(ctx); err != nil {
			return nil, ErrNoCredentials
		}
	}
	return found, nil
}

func (l Login) impersonating(base *auth.Credentials) (*auth.Credentials, error) {
	if l.Impersonate == "" {
		return base, nil
	}
	return impersonate.NewCredentials(&impersonate.CredentialsOptions{
		TargetPrincipal: l.Impersonate, Delegates: l.Delegates, Scopes: scopes(), Credentials: base,
	})
}

func (l Login) describe() string {
	source := l.Source
	switch {
	case source == "" && os.Getenv(adcVariable) != "":
		source = adcVariable
	case source == "":
		source = "application default credentials"
	}
	if l.Impersonate != "" {
		return "impersonated through " + source
	}
	return source
}

func locate(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
