package sandbox

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	monitoring "google.golang.org/api/monitoring/v3"

	"github.com/tfhatch/tfhatch/internal/lists"
)

type channel = monitoring.NotificationChannel

func channelRoutes() []route {
	const channels = "/v3/projects/{project}/notificationChannels"
	const channel = channels + "/{channel}"
	return []route{
		on("POST "+channels, createChannel).needs("monitoring.notificationChannels.create"),
		on("GET "+channels, listChannels).needs("monitoring.notificationChannels.list"),
		on("GET "+channel, with(findChannel, getChannel)).needs("monitoring.notificationChannels.get"),
		on("PATCH "+channel, with(findChannel, patchChannel)).needs("monitoring.notificationChannels.update"),
		on("DELETE "+channel, with(findChannel, deleteChannel)).needs("monitoring.notificationChannels.delete"),
	}
}

// NotificationChannels returns the channels' full names, oldest first.
func (p *Project) NotificationChannels() []string {
	p.cloud.mu.Lock()
	defer p.cloud.mu.Unlock()
	return lists.Map(p.channels, func(ch *channel) string { return ch.Name })
}

func (p *Project) channelName(id string) string {
	return "projects/" + p.ID + "/notificationChannels/" + id
}

func findChannel(c *call) (*channel, error) {
	for _, ch := range c.project.channels {
		if ch.Name == c.project.channelName(c.PathValue("channel")) {
			return ch, nil
		}
	}
	return nil, notFound("Channel does not exist.")
}

// createChannel never conflicts: the server makes up the ID, so the same
// request twice gives two channels.
func createChannel(c *call) (any, error) {
	ch := &channel{Enabled: true}
	if err := c.decode(ch); err != nil {
		return nil, err
	}
	if ch.Type == "" {
		return nil, invalid("Field notification_channel.type is required.")
	}
	ch.Name = c.project.channelName(fmt.Sprint(rand.Uint64()))
	ch.CreationRecord = &monitoring.MutationRecord{MutateTime: timestamp()}
	ch.MutationRecords = []*monitoring.MutationRecord{ch.CreationRecord}
	ch.ForceSendFields = []string{"Enabled"}
	c.project.channels = append(c.project.channels, ch)
	return ch, nil
}

func listChannels(c *call) (any, error) {
	if c.query.Get("filter") != "" {
		return nil, notModelled(c.host, c.Request)
	}
	return monitoring.ListNotificationChannelsResponse{NotificationChannels: c.project.channels, TotalSize: int64(len(c.project.channels))}, nil
}

func getChannel(_ *call, ch *channel) (any, error) {
	return ch, nil
}

func patchChannel(c *call, ch *channel) (any, error) {
	update := &channel{Enabled: ch.Enabled}
	if err := c.decode(update); err != nil {
		return nil, err
	}
	next, err := applyMask(ch, update, c.query.Get("updateMask"))
	if err != nil {
		return nil, err
	}
	next.Name, next.Type, next.CreationRecord = ch.Name, cmp.Or(next.Type, ch.Type), ch.CreationRecord
	next.MutationRecords = []*monitoring.MutationRecord{{MutateTime: timestamp()}}
	next.ForceSendFields = ch.ForceSendFields
	*ch = *next
	return ch, nil
}

func deleteChannel(c *call, ch *channel) (any, error) {
	c.project.channels = slices.DeleteFunc(c.project.channels, func(other *channel) bool { return other == ch })
	return monitoring.Empty{}, nil
}
