<!-- Goes into fastdds.xml for the two ends of the link, when OFFROAD_LINK_PEER is set.
     Each listens on a known port and calls only the other's, so no other process meets the radio. -->
<participantID>{own_id}</participantID>
<builtin>
  <initialPeersList>
    <locator><udpv4><address>{peer}</address><port>{peer_port}</port></udpv4></locator>
  </initialPeersList>
  <discovery_config>
    <!-- Often, so that the ends find each other soon after an outage. -->
    <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
    <!-- Short, because packets go on being sent to an end that lost power until this runs out. -->
    <leaseDuration><sec>10</sec></leaseDuration>
  </discovery_config>
</builtin>
